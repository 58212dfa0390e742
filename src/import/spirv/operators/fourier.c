/* TOSA's Fourier transforms, as matrix products. */
#include <math.h>
#include <string.h>

#include "import/spirv/operators/tosa.h"

enum { MAX_FOURIER_EXTENT = 4096 };

typedef struct Complex {
  FritValue real;
  FritValue imaginary; /* Or FRIT_NONE. */
} Complex;

/* The first columns of the symmetric matrix of a discrete Fourier transform. */
static Complex fourier_matrix(const Tosa *tosa, int64_t extent, int64_t columns, double sign) {
  FritOperatorGraph *graph = tosa->graph;
  SPIRV_REQUIRE(tosa->cursor, extent > 0 && (extent & (extent - 1)) == 0,
                "%s needs powers of two, not %" PRId64, tosa->row->name, extent);
  if (extent > MAX_FOURIER_EXTENT)
    SPIRV_UNSUPPORTED(tosa->cursor, "%s of over %d elements an axis", tosa->row->name,
                      MAX_FOURIER_EXTENT);
  float *parts[2] = {NULL};
  for (size_t part = 0; part < COUNT_OF(parts); part++)
    parts[part] = ARENA_NEW(tosa->cursor->arena, float, (size_t)(extent * columns));
  for (int64_t i = 0; i < extent * columns; i++) {
    const int64_t step = i / columns * (i % columns) % extent;
    const double angle = 2 * M_PI * (double)step / (double)extent;
    parts[0][i] = (float)cos(angle);
    parts[1][i] = 2 * step == extent ? 0 : (float)(sign * sin(angle));
  }
  const FritTensorDesc desc = FRIT_DESC(FRIT_F32, extent, columns);
  return (Complex){frit_constant(graph, "cosines", &desc, parts[0]),
                   frit_constant(graph, "sines", &desc, parts[1])};
}

/* Only `a` may lack an imaginary part. */
static Complex complex_matmul(FritOperatorGraph *graph, Complex a, Complex b) {
  Complex product = {frit_matmul(graph, a.real, b.real), frit_matmul(graph, a.real, b.imaginary)};
  if (!a.imaginary) return product;
  product.real = frit_sub(graph, product.real, frit_matmul(graph, a.imaginary, b.imaginary));
  product.imaginary = frit_add(graph, product.imaginary, frit_matmul(graph, a.imaginary, b.real));
  return product;
}

static FritValue transform(Tosa *tosa, Complex x, double sign) {
  const int64_t *extents = tosa_desc(tosa, x.real)->extents;
  const int64_t columns = x.imaginary ? extents[2] : extents[2] / 2 + 1;
  const Complex rows =
      complex_matmul(tosa->graph, x, fourier_matrix(tosa, extents[2], columns, sign));
  const Complex y =
      complex_matmul(tosa->graph, fourier_matrix(tosa, extents[1], extents[1], sign), rows);
  tosa->result.values[1] = y.imaginary;
  return y.real;
}

FritValue tosa_fourier(Tosa *tosa) {
  enum { INVERSE, REAL = 2, IMAGINARY };
  const Complex x = {tosa_tensor(tosa, REAL, 3), tosa_tensor(tosa, IMAGINARY, 3)};
  const FritTensorDesc *real = tosa_desc(tosa, x.real);
  SPIRV_REQUIRE(tosa->cursor,
                !memcmp(real->extents, tosa_desc(tosa, x.imaginary)->extents,
                        (size_t)real->rank * sizeof(int64_t)),
                "the real and imaginary parts of FFT2D differ in shape");
  return transform(tosa, x, tosa_integer(tosa, INVERSE, 0, 1) ? 1 : -1);
}

FritValue tosa_real_fourier(Tosa *tosa) {
  enum { REAL = 1 };
  return transform(tosa, (Complex){tosa_tensor(tosa, REAL, 3)}, -1);
}
