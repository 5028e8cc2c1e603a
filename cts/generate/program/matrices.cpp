// Matrices, as values and in buffers. Their elements have so few digits that a product of two matrices and a vector is
// exact in any order.
#include <cmath>
#include <cstring>

#include "cts/generate/program/generator.h"
#include "ir/evaluate.h"

namespace kiln::cts::generate {
namespace {

using enum spv::Op;
using spv::Decoration;
using Use = Resource::Use;

struct Matrix {
  Id id;
  MatrixType type;
  Digits digits;
};

Digits factor_digits(Type type) {
  return type.bits == 16 ? Digits{2, 0} : type.bits == 32 ? Digits{3, 1} : Digits{8, 3};
}

/// Of a sum of at most four products.
Digits product_digits(Digits first, Digits second) {
  return {first.whole + second.whole + 2, first.fraction + second.fraction};
}

Id matrix_type(Generator& g, MatrixType type) {
  return g.module.declare(OpTypeMatrix, 0, {g.module.type(type.column), type.columns});
}

MatrixType transposed(MatrixType type) { return {type.column.times(type.columns), type.column.count}; }

MatrixType any_shape(Generator& g, Type scalar) {
  const uint32_t rows = g.choices.between(2, 4);
  return {scalar.times(rows), g.choices.one_of({rows, g.choices.between(2, 4)})};
}

Matrix emit_matrix(Generator& g, spv::Op op, MatrixType type, const Words& operands, Digits digits) {
  return {g.function->emit(op, matrix_type(g, type), operands), type, digits};
}

Value factor(Generator& g, Request request, Type type) {
  request.depth = 1;
  return confine(g, operand(g, request, type), factor_digits(type));
}

/// Loads a matrix of the array, or the part of it that further indices name.
Id load_part(Generator& g, const MatrixArray& array, Id type, const Words& indices) {
  return g.function->emit(OpLoad, type, with_alignment(array.view, {point_into(g, array.view, {}, type, indices)}));
}

Matrix load_matrix(Generator& g, const MatrixArray& array, Spread spread) {
  const Id index = index_below(g, array.count, spread).id;
  return {load_part(g, array, matrix_type(g, array.type), {index}), array.type, factor_digits(array.type.column)};
}

/// A matrix whose elements have the digits of a factor.
Matrix plain_matrix(Generator& g, Request request, MatrixType type) {
  const auto has_type = [](const MatrixArray& array, MatrixType wanted) {
    return !array.is_output && array.type.column == wanted.column && array.type.columns == wanted.columns;
  };
  const MatrixArray* array = g.choices.pick(
      g.matrices, [&](const MatrixArray& any) { return has_type(any, type) || has_type(any, transposed(type)); });
  const Digits digits = factor_digits(type.column);
  if (array && !g.choices.one_in(4)) {
    const Matrix loaded = load_matrix(g, *array, request.spread);
    const bool transposes = has_type(*array, transposed(type)) && (!has_type(*array, type) || g.choices.one_in(3));
    return transposes ? emit_matrix(g, OpTranspose, type, {loaded.id}, digits) : loaded;
  }
  const bool transposes = g.choices.one_in(3);
  const MatrixType made = transposes ? transposed(type) : type;
  Words columns(made.columns);
  for (Id& column : columns) column = factor(g, request, made.column).id;
  const Matrix matrix = emit_matrix(g, OpCompositeConstruct, made, columns, digits);
  return transposes ? emit_matrix(g, OpTranspose, type, {matrix.id}, digits) : matrix;
}

/// A plain matrix, or the result of one operation on plain values.
Matrix any_matrix(Generator& g, Request request, MatrixType type) {
  const Digits digits = factor_digits(type.column);
  const Digits product = product_digits(digits, digits);
  const uint32_t way = g.choices.below(8);
  if (way == 0) {
    const Value column = factor(g, request, type.column);
    const Value row = factor(g, request, type.column.times(type.columns));
    return emit_matrix(g, OpOuterProduct, type, {column.id, row.id}, product);
  }
  const Matrix first = plain_matrix(g, request, type);
  switch (way) {
    case 1:
      return emit_matrix(g, OpMatrixTimesScalar, type, {first.id, factor(g, request, type.column.scalar()).id},
                         product);
    case 2:
    case 3: {
      const uint32_t columns = g.choices.one_of({type.columns, g.choices.between(2, 4)});
      const Matrix second = plain_matrix(g, request, {type.column.times(type.columns), columns});
      return emit_matrix(g, OpMatrixTimesMatrix, {type.column, columns}, {first.id, second.id}, product);
    }
    case 4:
      return emit_matrix(g, OpCompositeInsert, type,
                         {factor(g, request, type.column).id, first.id, g.choices.below(type.columns)}, digits);
    default: return first;
  }
}

/// A column or an element, at indices that need not be constant.
Value load_any_part(Generator& g, const MatrixArray& array, Id which, Spread spread) {
  Type type = array.type.column;
  Words indices{which, index_below(g, array.type.columns, spread).id};
  if (g.choices.one_in(2)) {
    indices.push_back(index_below(g, type.count, spread).id);
    type = type.scalar();
  }
  return {load_part(g, array, g.module.type(type), indices), type, factor_digits(type)};
}

Value reduce_to_vector(Generator& g, Request request, const Matrix& matrix) {
  const Type column = matrix.type.column;
  const Type row = column.times(matrix.type.columns);
  const Digits product = product_digits(matrix.digits, factor_digits(column));
  switch (g.choices.below(5)) {
    case 0:
      return {g.emit(OpCompositeExtract, column, {matrix.id, g.choices.below(row.count)}).id, column, matrix.digits};
    case 1:
    case 2: return {g.emit(OpVectorTimesMatrix, row, {factor(g, request, column).id, matrix.id}).id, row, product};
    default: return {g.emit(OpMatrixTimesVector, column, {matrix.id, factor(g, request, row).id}).id, column, product};
  }
}

void fill_with_factors(Generator& g, Words& contents, Type scalar) {
  const Digits digits = factor_digits(scalar);
  const int steps = 1 << (digits.whole + digits.fraction);
  const size_t size = scalar.bits / 8;
  Random random(g.choices.bits());
  for (size_t at = 0; at + size <= contents.size() * sizeof(uint32_t); at += size) {
    const int step = static_cast<int>(random.between(1, steps)) * random.one_of({1, -1});
    const double number = std::ldexp(step, -static_cast<int>(digits.fraction));
    const uint64_t bits = ir::float_to_bits({static_cast<uint8_t>(scalar.bits), 1}, number);
    std::memcpy(reinterpret_cast<char*>(contents.data()) + at, &bits, size);
  }
}

/// Stored bits are compared, and a zero may have either sign, so this has none.
Value column_without_zeros(Generator& g, Type type) {
  const Value any = expression(g, {kWord.times(type.count), any_spread(g), 1});
  const Value small = g.with_constant(OpIAdd, g.with_constant(OpBitwiseAnd, any, 3), 1);
  return g.emit(OpConvertUToF, type, {small.id});
}

}  // namespace

void declare_matrices(Generator& g, uint64_t key, bool is_output) {
  if (is_output && g.stage == Stage::Vertex) return;
  const Type scalar = any_type(g, Kind::Float).scalar();
  MatrixArray array{key, {}, any_shape(g, scalar), is_output ? g.lane_count() : 2, is_output};
  const bool is_row_major = g.choices.one_in(2);
  const MatrixType in_memory = is_row_major ? transposed(array.type) : array.type;
  const uint32_t matrix_stride = stride_of(in_memory.column) * (!is_output && g.choices.one_in(3) ? 2 : 1);
  const uint32_t size = matrix_stride * in_memory.columns;
  const uint32_t offset = g.choices.below(2) * matrix_stride;
  const Id block = block_type(g, matrix_type(g, array.type), array.count, size, offset);
  g.module.annotate(OpMemberDecorate, {block, 0, word(is_row_major ? Decoration::RowMajor : Decoration::ColMajor)});
  g.module.annotate(OpMemberDecorate, {block, 0, word(Decoration::MatrixStride), matrix_stride});

  const Use use = is_output ? Use::Output : g.choices.one_of({Use::Uniform, Use::Input});
  require_narrow_access(g, use, scalar.bits);
  const uint32_t resource = add_resource(g, use, offset + array.count * size);
  if (!is_output) fill_with_factors(g, g.program.resources[resource].contents, scalar);
  const uint32_t scalar_bytes = scalar.bits / 8;
  array.view = g.choices.one_in(4) ? addressed_view(g, block, {resource, 0, 1, 0, scalar_bytes, scalar_bytes})
                                   : bound_view(g, resource, block);
  g.matrices.push_back(array);
}

Made matrix_arithmetic(Generator& g, Request request) {
  if (request.depth < 2) return {};
  const MatrixArray* array = g.choices.pick(g.matrices, [](const MatrixArray& any) { return !any.is_output; });
  if (array && g.choices.one_in(4)) {
    const Id which = index_below(g, array->count, request.spread).id;
    return convert(g, load_any_part(g, *array, which, request.spread), request.type);
  }
  if (!array && request.type.kind != Kind::Float) return {};
  const MatrixType type = array ? array->type : any_shape(g, request.type.scalar());
  return convert(g, reduce_to_vector(g, request, any_matrix(g, request, type)), request.type);
}

bool store_matrix(Generator& g, uint32_t) {
  const MatrixArray* array = g.choices.pick(g.matrices, [](const MatrixArray& any) { return any.is_output; });
  if (!array) return false;
  const MatrixType type = array->type;
  const Id own = g.emit(OpLoad, kWord, {g.lane}).id;
  const auto store = [&](Id value, Id pointee, const Words& indices) {
    const Id pointer = point_into(g, array->view, {}, pointee, indices);
    g.function->emit_effect(OpStore, with_alignment(array->view, {pointer, value}));
  };
  if (g.choices.one_in(2)) {
    Words columns(type.columns);
    for (Id& column : columns) column = column_without_zeros(g, type.column).id;
    store(emit_matrix(g, OpCompositeConstruct, type, columns, {}).id, matrix_type(g, type), {own});
  } else {
    const Value column = column_without_zeros(g, type.column);
    store(column.id, g.module.type(type.column), {own, index_below(g, type.columns, any_spread(g)).id});
  }
  if (g.choices.one_in(2)) observe(g, unless_helper(g, load_any_part(g, *array, own, any_spread(g))));
  return true;
}

}  // namespace kiln::cts::generate
