if(JITPROBE_NVCC)
  # The mistake on show: PTX for an old architecture, and no machine code.
  add_nvcc_output(slow_start SOURCES slow_start.cu FLAGS -gencode arch=compute_75,code=compute_75)
endif()
