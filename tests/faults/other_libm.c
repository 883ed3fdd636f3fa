/* Preloaded, this stands for another machine's library: half of all results are off by a bit. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

static double nudged(double argument, double result) {
    uint64_t bits;
    memcpy(&bits, &argument, sizeof bits);
    bits = (bits ^ SEED * 0x1234567u) * 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9u >> 62;
    int agreed_by_all = fabs(result) == 1 || fabs(result) < 1e-9;
    return agreed_by_all || bits > 1 ? result : nextafter(result, bits ? INFINITY : -INFINITY);
}

#define WRAP(name)                                            \
    double name(double angle) {                               \
        static double (*real)(double);                        \
        real = real ? real : dlsym(RTLD_NEXT, #name);         \
        return nudged(angle, real(angle));                    \
    }
WRAP(sin) WRAP(cos) WRAP(tan) WRAP(asin)

void sincos(double angle, double *sine, double *cosine) {
    *sine = sin(angle);
    *cosine = cos(angle);
}
