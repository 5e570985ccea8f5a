// An empty library that has the name of the dynamic loader.
//
// An auditor's libc needs the loader, and gets the one that is running. But glibc sees that only
// after it has opened some file of that name, and a minimal image has none in the usual folders. So
// this one lies beside the loader source, which looks there. It is never mapped.
