// The inner loop on KHR cooperative matrices. A team is a subgroup. The functions do what those of
// the scalar product do.
//
// Constants: TEAM_COLUMNS; MATRIX_ROWS, MATRIX_COLUMNS and MATRIX_DEPTH, the device's shape.

#if HAS_BYTES
#define Factor int8_t
#else
#define Factor float16_t
#endif
#define Left coopmat<Factor, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_DEPTH, gl_MatrixUseA>
#define Right coopmat<Factor, gl_ScopeSubgroup, MATRIX_DEPTH, MATRIX_COLUMNS, gl_MatrixUseB>
#define Sum coopmat<Number, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_COLUMNS, gl_MatrixUseAccumulator>
#define ROW_MAJOR gl_CooperativeMatrixLayoutRowMajor
#define COLUMN_MAJOR gl_CooperativeMatrixLayoutColumnMajor

#define SUMS_DOWN (TEAM_SIDE(0) / MATRIX_ROWS)
#define SUMS_ACROSS (TEAM_COLUMNS / MATRIX_COLUMNS)
#define SUMS(name) Sum name[SUMS_DOWN][SUMS_ACROSS]
#define FACTOR_WORDS MATRIX_COLUMNS
#define finish_products(sums)
#define own_row(i) (first_row_of(gl_SubgroupID) + (i)*MATRIX_ROWS)
#define own_column(j) (first_column_of(gl_SubgroupID) + (j)*MATRIX_COLUMNS)

// The layout must be a constant expression.
#define load_matrix(matrix, tile, across, depth, if_along_depth, otherwise)                   \
  if (ALONG_DEPTH(tile.side) != 0) {                                                          \
    coopMatLoad(matrix, SHARED.chunks, place_of(tile, across, depth), LINE_STRIDE(tile.side), \
                if_along_depth);                                                              \
  } else {                                                                                    \
    coopMatLoad(matrix, SHARED.chunks, place_of(tile, across, depth), LINE_STRIDE(tile.side), \
                otherwise);                                                                   \
  }

void clear(INOUT SUMS(sums)) {
  UNROLL for (uint i = 0; i < SUMS_DOWN; i++) {
    UNROLL for (uint j = 0; j < SUMS_ACROSS; j++) sums[i][j] = Sum(0);
  }
}

void read_rows(Io io, Staged left, uint depth, out Left rows[SUMS_DOWN]) {
  UNROLL for (uint i = 0; i < SUMS_DOWN; i++) {
    load_matrix(rows[i], left, own_row(i), depth, ROW_MAJOR, COLUMN_MAJOR);
  }
}

void multiply_rows(Io io, Left rows[SUMS_DOWN], Staged right, uint depth, INOUT SUMS(sums)) {
  UNROLL for (uint j = 0; j < SUMS_ACROSS; j++) {
    if (j * MATRIX_COLUMNS >= TEAM_SIDE(right.side)) continue;
    Right columns;
    load_matrix(columns, right, own_column(j), depth, COLUMN_MAJOR, ROW_MAJOR);
    UNROLL for (uint i = 0; i < SUMS_DOWN; i++) {
      sums[i][j] = coopMatMulAdd(rows[i], columns, sums[i][j]);
    }
  }
}

void multiply(Io io, Staged left, Staged right, INOUT SUMS(sums)) {
  UNROLL for (uint depth = 0; depth < maximum(TILE_DEPTH(0), TILE_DEPTH(2));
              depth += MATRIX_DEPTH) {
    if (depth >= TILE_DEPTH(left.side)) continue;
    Left rows[SUMS_DOWN];
    read_rows(io, left, depth, rows);
    multiply_rows(io, rows, right, depth, sums);
  }
}

// Which thread holds which row is unknown, so the factors come as a matrix of their own.
void scale_rows(Io io, uint at, INOUT SUMS(sums)) {
  UNROLL for (uint i = 0; i < SUMS_DOWN; i++) {
    Sum factors;
    coopMatLoad(factors, SHARED.chunks, (slice_word(own_row(i), 0) + at) / 4, SLICE_STRIDE / 4,
                ROW_MAJOR);
    UNROLL for (uint j = 0; j < SUMS_ACROSS; j++) sums[i][j] = sums[i][j] * factors;
  }
}

void spill(Io io, uint side, uint slice, INOUT SUMS(sums)) {
  UNROLL for (uint j = 0; j < SUMS_ACROSS; j++) {
    if (j * MATRIX_COLUMNS >= TEAM_SIDE(side) || !is_in_slice(own_column(j), slice)) continue;
    UNROLL for (uint i = 0; i < SUMS_DOWN; i++) {
      coopMatStore(sums[i][j], SHARED.chunks, slice_word(own_row(i), own_column(j)) / 4,
                   SLICE_STRIDE / 4, ROW_MAJOR);
    }
  }
}
