// Enough of CUDA's runtime to run a generated file as C++, with a thread for each thread of each block, so that
// ThreadSanitizer sees the races that PoCL's turns would hide.
#pragma once

#include <cmath>
#include <cstdlib>
#include <pthread.h>
#include <thread>
#include <vector>

#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __syncthreads() pthread_barrier_wait(block_barrier)
#define __shared__ thread_local
#define store (*shared_memory)

struct alignas(8) float2 {
    float x, y;
};
struct alignas(16) double2 {
    double x, y;
};

// The file must be named fft. PAIR and REAL are its types.
namespace fft_kernels {
thread_local PAIR (*shared_memory)[];
}
thread_local struct { unsigned x; } threadIdx, blockIdx;
thread_local pthread_barrier_t *block_barrier;

typedef int cudaError_t;
typedef void *cudaStream_t;
enum { cudaSuccess, cudaErrorInvalidValue, cudaFuncAttributeMaxDynamicSharedMemorySize };

inline int cudaGetSymbolAddress(void **address, void *symbol) { return *address = symbol, cudaSuccess; }
inline int cudaFuncSetAttribute(const void *, int, int) { return cudaSuccess; }
inline int cudaMallocAsync(void **memory, size_t bytes, cudaStream_t) { return !(*memory = malloc(bytes)); }
inline void cudaFreeAsync(void *memory, cudaStream_t) { free(memory); }

inline int cudaLaunchKernel(const void *kernel, unsigned blocks, unsigned threads, void **arguments, int shared_bytes,
                            cudaStream_t) {
    std::vector<std::vector<PAIR>> stores(blocks, std::vector<PAIR>(shared_bytes / sizeof(PAIR), {NAN, NAN}));
    std::vector<pthread_barrier_t> barriers(blocks);
    for (pthread_barrier_t &barrier : barriers) pthread_barrier_init(&barrier, nullptr, threads);
    std::vector<std::thread> all;
    for (unsigned i = 0; i < blocks * threads; i++)
        all.emplace_back([&, i] {
            threadIdx.x = i % threads;
            block_barrier = &barriers[blockIdx.x = i / threads];
            fft_kernels::shared_memory = (PAIR(*)[])stores[blockIdx.x].data();
            REAL ***a = (REAL ***)arguments;
            ((void (*)(REAL *, REAL *, REAL *, REAL *, const REAL *))kernel)(*a[0], *a[1], *a[2], *a[3], *a[4]);
        });
    for (std::thread &thread : all) thread.join();
    return cudaSuccess;
}
