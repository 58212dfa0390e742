// The contraction's inner loop on KHR cooperative matrices. A team is a subgroup.
//
// Constants: MATRIX_ROWS, MATRIX_COLUMNS and MATRIX_DEPTH, the device's shape.

#define Left coopmat<float16_t, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_DEPTH, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, MATRIX_DEPTH, MATRIX_COLUMNS, gl_MatrixUseB>
#define Sum coopmat<float, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_COLUMNS, gl_MatrixUseAccumulator>
#define ROW_MAJOR gl_CooperativeMatrixLayoutRowMajor
#define COLUMN_MAJOR gl_CooperativeMatrixLayoutColumnMajor

#define SUMS_DOWN (TEAM_ROWS / MATRIX_ROWS)
#define SUMS_ACROSS (TEAM_COLUMNS / MATRIX_COLUMNS)
#define SUMS Sum sums[SUMS_DOWN][SUMS_ACROSS]
#define own_row(i) (first_row_of(gl_SubgroupID) + (i)*MATRIX_ROWS)
#define own_column(j) (first_column_of(gl_SubgroupID) + (j)*MATRIX_COLUMNS)

void clear(INOUT SUMS) {
  UNROLL for (uint i = 0; i < SUMS_DOWN; i++) {
    UNROLL for (uint j = 0; j < SUMS_ACROSS; j++) sums[i][j] = Sum(0.0f);
  }
}

void multiply(Io io, uint stage, INOUT SUMS) {
  UNROLL for (uint depth = 0; depth < TILE_DEPTH; depth += MATRIX_DEPTH) {
    Left left[SUMS_DOWN];
    UNROLL for (uint i = 0; i < SUMS_DOWN; i++) {
      coopMatLoad(left[i], SHARED.chunks, place_of(stage, 0, own_row(i), depth), LINE_CHUNKS(0) + 1,
                  ALONG_DEPTH(0) ? ROW_MAJOR : COLUMN_MAJOR);
    }
    UNROLL for (uint j = 0; j < SUMS_ACROSS; j++) {
      Right right;
      coopMatLoad(right, SHARED.chunks, place_of(stage, 1, own_column(j), depth), LINE_CHUNKS(1) + 1,
                  ALONG_DEPTH(1) ? COLUMN_MAJOR : ROW_MAJOR);
      UNROLL for (uint i = 0; i < SUMS_DOWN; i++) sums[i][j] = coopMatMulAdd(left[i], right, sums[i][j]);
    }
  }
}

void spill(Io io, uint slice, INOUT SUMS) {
  UNROLL for (uint j = 0; j < SUMS_ACROSS; j++) {
    if (!is_in_slice(own_column(j), slice)) continue;
    UNROLL for (uint i = 0; i < SUMS_DOWN; i++) {
      coopMatStore(sums[i][j], SHARED.chunks, slice_word(own_row(i), own_column(j)) / 4,
                   SLICE_STRIDE / 4, ROW_MAJOR);
    }
  }
}
