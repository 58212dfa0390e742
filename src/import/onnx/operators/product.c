/* Matrix products and determinants. */
#include "import/onnx/operators/operators.h"

static FritValue import_matmul(Node *node) {
  return frit_matmul(node->graph, node_input(node, 0), node_input(node, 1));
}

static FritValue import_gemm(Node *node) {
  attribute_find(node, "broadcast");
  return frit_gemm(node->graph, node_input(node, 0), node_input(node, 1), node_optional(node, 2),
                   attribute_real(node, "alpha", 1), attribute_real(node, "beta", 1),
                   FRIT_GEMM_OPTIONS(.transpose_a = attribute_flag(node, "transA", false),
                                     .transpose_b = attribute_flag(node, "transB", false)));
}

static FritValue import_einsum(Node *node) {
  if (!attribute_find(node, "equation")) NODE_INVALID(node, "it has no equation");
  return frit_einsum(node->graph, attribute_string(node, "equation", ""), node_all_inputs(node),
                     node->inputs.count);
}

static FritValue import_determinant(Node *node) {
  return frit_determinant(node->graph, node_input(node, 0));
}

const Operator PRODUCT_OPERATORS[] = {
    OPERATOR("Det", import_determinant, 0),
    OPERATOR("Einsum", import_einsum, 0),
    OPERATOR("Gemm", import_gemm, 0),
    OPERATOR("MatMul", import_matmul, 0),
    {0},
};
