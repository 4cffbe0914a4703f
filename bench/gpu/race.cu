// Checks libwhorl_gpu's CUDA path against cuFFT, and races both beside a plain copy. docs/gpu.md has the method.
#include <whorl_gpu.h>

#include <cuda_runtime.h>
#include <cufftXt.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <limits>
#include <random>
#include <vector>

using Run = std::function<void()>;
using Shape = std::vector<long long>;

enum Job { COMPLEX, REAL, DCT, CONVOLUTION };

// A case meets its bar if it has both of one pair of ratios: cuFFT's time over Whorl's, and a copy's over Whorl's.
struct Bar {
    double over_cufft, of_copy;
};

struct Group {
    const char *name;
    Job job;
    std::vector<Shape> shapes;
    std::vector<Bar> bars;
};

static const Group groups[] = {
    {"power of two", COMPLEX, {{8}, {16}, {32}, {64}, {128}, {256}, {512}, {1024}, {2048}, {4096}}, {{0.95, 0.85}}},
    {"smooth", COMPLEX, {{60}, {243}, {360}, {1000}, {1920}, {2187}, {3125}, {4410}}, {{1.3, 0}, {0, 0.85}}},
    {"prime", COMPLEX, {{17}, {97}, {257}, {509}, {1009}, {2039}, {4099}}, {{1.3, 0}, {0, 0.85}}},
    {"convolution", CONVOLUTION, {{64}, {256}, {1000}, {1024}, {4096}}, {{2, 0}}},
    {"DCT2", DCT, {{64}, {256}, {1000}, {1024}, {4096}}, {{2, 0}}},
    {"long", COMPLEX, {{1 << 14}, {1 << 16}, {1 << 20}, {1000000}, {1000003}, {1 << 24}}, {}},
    {"2-D and 3-D", COMPLEX, {{32, 32}, {1024, 1024}, {1080, 1920}, {128, 128, 128}}, {}},
    {"real", REAL, {{256}, {1000}, {4096}, {1 << 20}, {1024, 1024}}, {}},
};

// Several times any L2 cache.
constexpr size_t ARRAY_BYTES = size_t{512} << 20;
constexpr unsigned THREADS = 256;

static void check(int status, const char *what, const char *reason) {
    if (!status) return;
    fprintf(stderr, "%s failed with status %d: %s\n", what, status, reason);
    exit(2);
}
static void check(cudaError_t status) { check(status, "CUDA", cudaGetErrorString(status)); }
static void check(cufftResult status) { check(status, "cuFFT", "see cufftResult"); }
static whorl_error whorl_failure;
static void check(whorl_status status) { check(status, "Whorl", whorl_failure.message); }

template <class Real> struct alignas(2 * sizeof(Real)) Complex {
    Real re, im;
    __device__ Complex operator*(Complex b) const { return {re * b.re - im * b.im, re * b.im + im * b.re}; }
};

template <class Real>
__global__ void multiply(Complex<Real> *x, const Complex<Real> *spectrum, unsigned n, unsigned count) {
    unsigned i = blockIdx.x * THREADS + threadIdx.x;
    if (i < count) x[i] = x[i] * spectrum[i % n] * Complex<Real>{Real(1) / n, 0};
}

// Makhoul's DCT2 is this permutation, a real DFT, and the rotation below.
template <class Real> __global__ void evens_then_odds(const Real *x, Real *v, unsigned n, unsigned count) {
    unsigned i = blockIdx.x * THREADS + threadIdx.x, k = i % n;
    if (i < count) v[i - k + (k % 2 ? n - 1 - k / 2 : k / 2)] = x[i];
}

template <class Real>
__global__ void rotate(const Complex<Real> *half, const Complex<Real> *turns, Real *y, unsigned n, unsigned count) {
    unsigned i = blockIdx.x * THREADS + threadIdx.x, k = i % (n / 2 + 1), row = i / (n / 2 + 1) * n;
    if (i >= count) return;
    Complex<Real> z = half[i] * turns[k];
    y[row + k] = z.re;
    if (k && 2 * k < n) y[row + n - k] = -z.im;
}

static unsigned blocks_for(size_t count) { return unsigned((count + THREADS - 1) / THREADS); }

struct Transform {
    cufftHandle plan;
    Transform(Shape shape, long long batch, bool is_real, bool is_f32) {
        cudaDataType complex = is_f32 ? CUDA_C_32F : CUDA_C_64F, real = is_f32 ? CUDA_R_32F : CUDA_R_64F;
        size_t workspace_bytes;
        check(cufftCreate(&plan));
        check(cufftXtMakePlanMany(plan, int(shape.size()), shape.data(), nullptr, 1, 0, is_real ? real : complex,
                                  nullptr, 1, 0, complex, batch, &workspace_bytes, complex));
    }
    ~Transform() { cufftDestroy(plan); }
    void operator()(void *in, void *out, int sign = CUFFT_FORWARD) const { check(cufftXtExec(plan, in, out, sign)); }
};

// The best of several interleaved rounds, in milliseconds.
static std::vector<float> best_times(const std::vector<Run> &runs) {
    enum { ROUNDS = 7, REPEATS = 5 };
    std::vector<float> best(runs.size(), INFINITY);
    cudaEvent_t start, stop;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    for (size_t turn = 0; turn < ROUNDS * runs.size(); turn++) {
        float time;
        check(cudaEventRecord(start));
        for (int i = 0; i < REPEATS; i++) runs[turn % runs.size()]();
        check(cudaEventRecord(stop));
        check(cudaEventSynchronize(stop));
        check(cudaGetLastError());
        check(cudaEventElapsedTime(&time, start, stop));
        best[turn % runs.size()] = std::min(best[turn % runs.size()], time / REPEATS);
    }
    check(cudaEventDestroy(start));
    check(cudaEventDestroy(stop));
    return best;
}

template <class Real> class Race {
    static constexpr bool IS_F32 = sizeof(Real) == sizeof(float);
    std::vector<Real> samples = std::vector<Real>(ARRAY_BYTES / sizeof(Real));
    Real *in, *ours, *theirs;
    Complex<Real> *spare, *factors;

    static whorl_problem problem_for(whorl_kind kind, const Shape &shape, long long batch) {
        whorl_problem problem = {};
        problem.kind = kind;
        problem.type = IS_F32 ? WHORL_F32 : WHORL_F64;
        problem.batch[0] = batch;
        std::copy(shape.begin(), shape.end(), problem.n);
        return problem;
    }

    double roundings_from(const Real *expected, size_t reals) const {
        std::vector<Real> a(reals), b(reals);
        check(cudaMemcpy(a.data(), ours, reals * sizeof(Real), cudaMemcpyDeviceToHost));
        check(cudaMemcpy(b.data(), expected, reals * sizeof(Real), cudaMemcpyDeviceToHost));
        double wrong = 0, whole = 0;
        for (size_t i = 0; i < reals; i++) wrong += std::pow(a[i] - b[i], 2), whole += std::pow(b[i], 2);
        return std::sqrt(wrong / whole) / (std::numeric_limits<Real>::epsilon() / 2);
    }

    // In place, on a stream that does not wait for the default one.
    double roundings_after_inverse(const Shape &shape, long long batch, size_t reals) const {
        whorl_problem problem = problem_for(WHORL_IDFT, shape, batch);
        problem.norm = WHORL_DIVIDE;
        problem.in_place = true;
        whorl_gpu_plan *plan;
        cudaStream_t stream;
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check(whorl_gpu_plan_create(&plan, &problem, nullptr, &whorl_failure));
        check(whorl_gpu_execute(plan, ours, nullptr, ours, stream, &whorl_failure));
        check(cudaStreamSynchronize(stream));
        check(cudaStreamDestroy(stream));
        whorl_gpu_plan_destroy(plan);
        return roundings_from(in, reals);
    }

    // With any tables made beforehand.
    Run rival(Job job, const Transform &transform, unsigned n, unsigned batch) {
        if (job == CONVOLUTION) {
            Transform({n}, 1, false, IS_F32)(in, factors);
            return [=, &transform] {
                transform(in, theirs);
                multiply<<<blocks_for(n * batch), THREADS>>>((Complex<Real> *)theirs, factors, n, n * batch);
                transform(theirs, theirs, CUFFT_INVERSE);
            };
        }
        if (job != DCT) return [=, &transform] { transform(in, theirs); };
        std::vector<Complex<Real>> turns;
        for (unsigned k = 0; k <= n / 2; k++)
            turns.push_back({Real(2 * std::cos(M_PI * k / (2 * n))), Real(-2 * std::sin(M_PI * k / (2 * n)))});
        check(cudaMemcpy(factors, turns.data(), turns.size() * sizeof turns[0], cudaMemcpyHostToDevice));
        return [=, &transform] {
            evens_then_odds<<<blocks_for(n * batch), THREADS>>>(in, theirs, n, n * batch);
            transform(theirs, spare);
            rotate<<<blocks_for((n / 2 + 1) * batch), THREADS>>>(spare, factors, theirs, n, (n / 2 + 1) * batch);
        };
    }

    whorl_gpu_plan *our_plan(Job job, const Shape &shape, long long batch) const {
        whorl_gpu_plan *plan;
        if (job == CONVOLUTION) {
            whorl_problem problem = problem_for(WHORL_DFT, {}, batch);
            whorl_convolution c = {{shape[0]}, {shape[0]}, samples.data(), WHORL_CIRCULAR, false, true};
            check(whorl_gpu_plan_convolution(&plan, &c, &problem, nullptr, &whorl_failure));
            return plan;
        }
        whorl_problem problem = problem_for(job == COMPLEX ? WHORL_DFT
                                            : job == REAL  ? WHORL_RDFT
                                                           : WHORL_DCT2,
                                            shape, batch);
        check(whorl_gpu_plan_create(&plan, &problem, nullptr, &whorl_failure));
        return plan;
    }

  public:
    int wrong = 0, short_of_bar = 0;

    Race() {
        std::mt19937 random(1);
        for (Real &x : samples) x = std::uniform_real_distribution<Real>(-1, 1)(random);
        // Half spectra are a little longer than their signals.
        for (void **array : {(void **)&in, (void **)&ours, (void **)&theirs, (void **)&spare})
            check(cudaMalloc(array, 2 * ARRAY_BYTES));
        check(cudaMalloc(&factors, size_t{1} << 20));
        check(cudaMemcpy(in, samples.data(), ARRAY_BYTES, cudaMemcpyHostToDevice));
    }
    ~Race() {
        for (void *array : std::vector<void *>{in, ours, theirs, spare, factors}) cudaFree(array);
    }

    void run(const Group &group, const Shape &shape) {
        enum { MOST_ROUNDINGS = 32 };
        bool is_real = group.job == REAL || group.job == DCT;
        size_t n = 1;
        for (long long length : shape) n *= length;
        size_t reals = is_real ? n : 2 * n, batch = samples.size() / reals;
        size_t results = batch * (group.job == REAL ? n / shape.back() * (shape.back() / 2 + 1) * 2 : reals);
        Transform transform(shape, batch, is_real, IS_F32);
        whorl_gpu_plan *plan = our_plan(group.job, shape, batch);
        check(cudaMemset(ours, 0xff, results * sizeof(Real)));
        std::vector<float> times = best_times({
            [&] { check(whorl_gpu_execute(plan, in, nullptr, ours, nullptr, &whorl_failure)); },
            rival(group.job, transform, unsigned(n), unsigned(batch)),
            [&] { check(cudaMemcpyAsync(spare, in, batch * reals * sizeof(Real), cudaMemcpyDeviceToDevice)); },
        });
        double over_cufft = times[1] / times[0], of_copy = times[2] / times[0], apart = roundings_from(theirs, results);
        if (group.job == COMPLEX && apart < MOST_ROUNDINGS) apart = roundings_after_inverse(shape, batch, results);
        bool is_right = apart < MOST_ROUNDINGS, meets_bar = group.bars.empty();
        for (Bar bar : group.bars) meets_bar |= over_cufft >= bar.over_cufft && of_copy >= bar.of_copy;
        printf("%-14s%-5s%9zu%5zu-D%10d%10.3f%12.2f%9.0f%%%11.1f  %s\n", group.name, IS_F32 ? "f32" : "f64", n,
               shape.size(), whorl_gpu_plan_facts(plan)->launches, times[0], over_cufft, 100 * of_copy, apart,
               !is_right   ? "WRONG"
               : meets_bar ? ""
                           : "short of its bar");
        wrong += !is_right;
        short_of_bar += !meets_bar;
        whorl_gpu_plan_destroy(plan);
    }
};

template <class Real> static int wrong_cases() {
    Race<Real> race;
    for (const Group &group : groups)
        for (const Shape &shape : group.shapes) race.run(group, shape);
    printf("%d wrong, %d short of their bars\n\n", race.wrong, race.short_of_bar);
    return race.wrong;
}

int main() {
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0));
    printf("%s\n%-14s%-5s%9s%7s%10s%10s%12s%10s%11s\n", device.name, "group", "type", "points", "rank", "launches",
           "ms", "over cuFFT", "of a copy", "roundings");
    int wrong = wrong_cases<float>();
    return wrong + wrong_cases<double>() > 0;
}
