// A second module for starts.cu.
__device__ int launches;

__global__ void late_kernel() { ++launches; }

void launch_late_kernel() { late_kernel<<<1, 1>>>(); }
