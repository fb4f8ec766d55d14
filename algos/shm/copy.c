#include "algos/shm/copy.h"

#include "base/extremes.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>

enum { LINE_BYTES = 64, HALF_BYTES = LINE_BYTES / 2 };

#define AVX __attribute__((target("avx")))

AVX static inline void copy_line(char *target, const char *source)
{
    const __m256i low = _mm256_loadu_si256((const void *)source);
    const __m256i high = _mm256_loadu_si256((const void *)(source + HALF_BYTES));
    _mm256_storeu_si256((void *)target, low);
    _mm256_storeu_si256((void *)(target + HALF_BYTES), high);
}

/* The first and last lines overlap their neighbours, so that every store between them is aligned. */
AVX static void copy_lines(char *target, const char *source, size_t bytes)
{
    copy_line(target, source);
    for (size_t done = LINE_BYTES - (uintptr_t)target % LINE_BYTES; done + LINE_BYTES < bytes;
         done += LINE_BYTES)
        copy_line(target + done, source + done);
    copy_line(target + bytes - LINE_BYTES, source + bytes - LINE_BYTES);
}

AVX static void stream_lines(char *target, const char *source, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += LINE_BYTES) {
        const __m256i low = _mm256_loadu_si256((const void *)(source + done));
        const __m256i high = _mm256_loadu_si256((const void *)(source + done + HALF_BYTES));
        _mm256_stream_si256((void *)(target + done), low);
        _mm256_stream_si256((void *)(target + done + HALF_BYTES), high);
    }
}

static bool uses_own_loop;

/* From Zen 5 on, `rep movsb` is quick at any alignment, and spares the writer fetching the lines that it
 * fills. */
__attribute__((constructor)) static void choose_copy(void)
{
    enum { ZEN_5_FAMILY = 0x1a };
    unsigned version = 0, unused;
    __builtin_cpu_init();
    __get_cpuid(1, &version, &unused, &unused, &unused);
    const unsigned family = (version >> 8 & 0xf) + (version >> 20 & 0xff);
    uses_own_loop = __builtin_cpu_supports("avx") && !(__builtin_cpu_is("amd") && family >= ZEN_5_FAMILY);
}

void copy_long(char *target, const char *source, size_t bytes)
{
    if (uses_own_loop)
        copy_lines(target, source, bytes);
    else
        memcpy(target, source, bytes);
}

void copy_streaming(char *target, const char *source, size_t bytes)
{
    const size_t head_bytes = least_of(-(uintptr_t)target % LINE_BYTES, bytes);
    copy_short(target, source, head_bytes);
    target += head_bytes, source += head_bytes, bytes -= head_bytes;
    const size_t whole_bytes = __builtin_cpu_supports("avx") ? bytes - bytes % LINE_BYTES : 0;
    if (whole_bytes)
        stream_lines(target, source, whole_bytes);
    copy_bytes(target + whole_bytes, source + whole_bytes, bytes - whole_bytes);
    _mm_sfence();
}

#else

void copy_long(char *target, const char *source, size_t bytes)
{
    memcpy(target, source, bytes);
}

void copy_streaming(char *target, const char *source, size_t bytes)
{
    memcpy(target, source, bytes);
}

#endif
