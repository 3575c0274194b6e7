/* Optimal transport test vectors, written by `ot vectors --format c`. C99; include it in one file.
 *
 *     ot_vector_start(put);                       put(char) writes to a serial port
 *     for (size_t k = 0; k < OT_VECTOR_COUNT; k++) {
 *         const ot_vector *v = &ot_vectors[k];
 *         ot_vector_begin(put, v, "optimal");     or "converged", "feasible", "not-converged",
 *         ot_vector_scalar(put, "value", solve(v));  "rejected" or "unsupported"
 *         ot_vector_end(put);
 *     }
 *
 * Save what it prints, and run `ot conform --answers FILE`. Numbers are printed as their bits, so
 * nothing is rounded and no printf is needed. */
#ifndef OT_VECTORS_H
#define OT_VECTORS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

typedef @NUMBER@ ot_vector_number; /* a weight, a cost, a mass or a potential */
typedef @VALUE@ ot_vector_value; /* a total cost */
typedef void (*ot_vector_put)(char);

#define OT_VECTOR_FORBIDDEN @FORBIDDEN@
#define OT_VECTOR_COUNT @COUNT@
#define OT_VECTOR_MAX_SIZE @MAX_SIZE@ /* the largest n or m */

enum { OT_VECTOR_EXACT, OT_VECTOR_NORTH_WEST, OT_VECTOR_SINKHORN, OT_VECTOR_DIVERGENCE, OT_VECTOR_MINIBATCH };
enum { OT_VECTOR_NO_POINTS, OT_VECTOR_SQEUCLIDEAN, OT_VECTOR_EUCLIDEAN, OT_VECTOR_CITYBLOCK, OT_VECTOR_CHEBYSHEV };
enum { OT_VECTOR_PARTITION, OT_VECTOR_INDEPENDENT };

typedef struct {
  const char *id;
  int method;
  size_t n, m;
  const ot_vector_number *a, *b, *cost; /* n, m, and n rows of m */
  const ot_vector_number *x, *y;        /* n and m rows of `dimension`, or null */
  size_t dimension;
  int metric;
  ot_vector_number epsilon, tolerance; /* Sinkhorn and divergence */
  uint32_t max_iterations;
  uint32_t batch_size, batches, seed; /* minibatch */
  int scheme;
} ot_vector;

static inline void ot_vector_text(ot_vector_put put, const char *text) {
  while (*text) put(*text++);
}

static inline void ot_vector_bits(ot_vector_put put, ot_vector_value value) {
  union { ot_vector_value value; @BITS@ bits; } as;
  as.value = value;
  ot_vector_text(put, "\"0x");
  for (size_t digit = 0; digit < 2 * sizeof as.bits; digit++, as.bits <<= 4)
    put("0123456789abcdef"[as.bits >> (8 * sizeof as.bits - 4)]);
  put('"');
}

static inline void ot_vector_index(ot_vector_put put, size_t index) {
  size_t unit = 1;
  while (index / unit >= 10) unit *= 10;
  for (; unit; unit /= 10) put((char)('0' + index / unit % 10));
}

static inline void ot_vector_key(ot_vector_put put, const char *key) {
  ot_vector_text(put, ",\"");
  ot_vector_text(put, key);
  ot_vector_text(put, "\":");
}

/* Once, before the first answer. */
static inline void ot_vector_start(ot_vector_put put) {
  ot_vector_text(put, "\n" @FIRST_LINE@);
}

static inline void ot_vector_begin(ot_vector_put put, const ot_vector *vector, const char *status) {
  ot_vector_text(put, "{\"id\":\"");
  ot_vector_text(put, vector->id);
  ot_vector_text(put, "\",\"status\":\"");
  ot_vector_text(put, status);
  put('"');
}

/* "value", "lower", "upper", "transport_cost", "entropy", "marginal_error" or "standard_error". */
static inline void ot_vector_scalar(ot_vector_put put, const char *key, ot_vector_value value) {
  ot_vector_key(put, key);
  ot_vector_bits(put, value);
}

/* "f" or "g". */
static inline void ot_vector_list(ot_vector_put put, const char *key, const ot_vector_number *list, size_t count) {
  ot_vector_key(put, key);
  put('[');
  for (size_t k = 0; k < count; k++) {
    if (k) put(',');
    ot_vector_bits(put, list[k]);
  }
  put(']');
}

/* One cell of the plan. Print them all in a row, with `place` counting from 0 up to `count` - 1. */
static inline void ot_vector_entry(ot_vector_put put, size_t place, size_t count, size_t row, size_t column,
                                   ot_vector_number mass) {
  if (place == 0) ot_vector_key(put, "entries");
  ot_vector_text(put, place == 0 ? "[[" : ",[");
  ot_vector_index(put, row);
  put(',');
  ot_vector_index(put, column);
  put(',');
  ot_vector_bits(put, mass);
  ot_vector_text(put, place + 1 == count ? "]]" : "]");
}

static inline void ot_vector_end(ot_vector_put put) {
  ot_vector_text(put, "}\n");
}

@ARRAYS@
static const ot_vector ot_vectors[OT_VECTOR_COUNT] = {
@ROWS@};

#endif
