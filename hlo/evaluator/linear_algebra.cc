// Cholesky, triangular solve and FFT, in double precision whatever the type.

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {
namespace {

double Conjugate(double x) { return x; }
Complex Conjugate(Complex x) { return std::conj(x); }

// A matrix in row-major order, perhaps seen transposed.
template <typename T>
struct Matrix {
  T& operator()(int64_t i, int64_t j) const {
    return transposed ? values[j * columns + i] : values[i * columns + j];
  }
  T* values;
  int64_t columns;
  bool transposed;
};

// A matrix that is not positive definite gives all NaN.
template <typename T>
Literal Factor(const KernelCall& call) {
  std::vector<T> values = Widened<T>(call.operands[0]);
  const int64_t n = call.shape.dims().back();
  for (size_t first = 0; first < values.size(); first += n * n) {
    const Matrix<T> a = {&values[first], n,
                         !call.attributes().flag(Attr::kLower)};
    bool definite = true;
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = 0; i < j; ++i) a(i, j) = 0;
      for (int64_t i = j; i < n; ++i) {
        T rest = a(i, j);
        for (int64_t k = 0; k < j; ++k) rest -= a(i, k) * Conjugate(a(j, k));
        if (i == j) definite &= std::real(rest) > 0;
        a(i, j) = i == j ? T(std::sqrt(std::real(rest))) : rest / a(j, j);
      }
    }
    if (!definite)
      std::fill_n(a.values, n * n, std::numeric_limits<double>::quiet_NaN());
  }
  return Narrowed(values, call.shape);
}

// x op(a) = b is solved as op(a)' x' = b'.
template <typename T>
Literal Solve(const KernelCall& call) {
  std::vector<T> coefficients = Widened<T>(call.operands[0]);
  std::vector<T> values = Widened<T>(call.operands[1]);
  const absl::string_view transpose = call.attributes().text(Attr::kTransposeA);
  if (transpose == "ADJOINT") {
    for (T& value : coefficients) value = Conjugate(value);
  }
  const bool left = call.attributes().flag(Attr::kLeftSide);
  const bool flipped =
      (transpose == "ADJOINT" || transpose == "TRANSPOSE") == left;
  const bool lower = call.attributes().flag(Attr::kLower) != flipped;
  const bool unit = call.attributes().flag(Attr::kUnitDiagonal);
  const int64_t n = call.operands[0].shape().dims().back();
  const int64_t columns = call.shape.dims().back();
  const int64_t size = columns * call.shape.dim(call.shape.rank() - 2);
  for (size_t batch = 0; batch * size < values.size(); ++batch) {
    const Matrix<T> a = {&coefficients[batch * n * n], n, flipped};
    const Matrix<T> x = {&values[batch * size], columns, !left};
    for (int64_t column = 0; column < size / n; ++column) {
      for (int64_t step = 0; step < n; ++step) {
        const int64_t i = lower ? step : n - 1 - step;
        for (int64_t k = lower ? 0 : i + 1; k < (lower ? i : n); ++k) {
          x(i, column) -= a(i, k) * x(k, column);
        }
        if (!unit) x(i, column) /= a(i, i);
      }
    }
  }
  return Narrowed(values, call.shape);
}

// The discrete Fourier transform of one length: by halving for a power of two,
// and otherwise as a convolution of such a length (Bluestein's method).
class Fourier {
 public:
  explicit Fourier(size_t n)
      : n_(n), size_(std::has_single_bit(n) ? n : std::bit_ceil(2 * n)) {
    for (size_t i = 0; i < size_ / 2; ++i) {
      twiddles_.push_back(
          4 * i == size_ ? Complex(0, -1)
                         : std::polar(1.0, -2 * std::numbers::pi * i / size_));
    }
    if (size_ == n) return;
    filter_.resize(size_);
    for (size_t i = 0; i < n; ++i) {
      chirp_.push_back(
          std::polar(1.0, -std::numbers::pi * (i * i % (2 * n)) / n));
      filter_[i] = filter_[(size_ - i) % size_] = std::conj(chirp_[i]);
    }
    Halve(filter_);
  }

  void Run(std::vector<Complex>& line, bool inverse) const {
    if (inverse) {
      for (Complex& value : line) value = std::conj(value);
    }
    if (size_ == n_) {
      Halve(line);
    } else {
      Convolve(line);
    }
    if (inverse) {
      for (Complex& value : line)
        value = std::conj(value) / static_cast<double>(n_);
    }
  }

 private:
  void Halve(std::vector<Complex>& line) const {
    for (size_t i = 1, reversed = 0; i < size_; ++i) {
      size_t bit = size_ / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed ^= bit;
      if (i < reversed) std::swap(line[i], line[reversed]);
    }
    for (size_t half = 1; half < size_; half *= 2) {
      for (size_t first = 0; first < size_; first += 2 * half) {
        for (size_t i = 0; i < half; ++i) {
          const Complex odd =
              line[first + half + i] * twiddles_[i * (size_ / half / 2)];
          line[first + half + i] = line[first + i] - odd;
          line[first + i] += odd;
        }
      }
    }
  }

  void Convolve(std::vector<Complex>& line) const {
    for (size_t i = 0; i < n_; ++i) line[i] *= chirp_[i];
    line.resize(size_);
    Halve(line);
    for (size_t i = 0; i < size_; ++i)
      line[i] = std::conj(line[i] * filter_[i]);
    Halve(line);
    line.resize(n_);
    for (size_t i = 0; i < n_; ++i) {
      line[i] = std::conj(line[i]) * chirp_[i] / static_cast<double>(size_);
    }
  }

  size_t n_;
  size_t size_;
  std::vector<Complex> twiddles_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
};

// Transforms every line along one dimension, whose size becomes `new_size`.
// `from_half` says that a line holds half of a real signal's spectrum.
void TransformLines(std::vector<Complex>& values, Dims& dims, size_t dimension,
                    int64_t length, int64_t new_size, bool inverse,
                    bool from_half) {
  const int64_t size = dims[dimension];
  const int64_t inner = Product(DimSpan(dims).subspan(dimension + 1));
  const int64_t outer = Product(DimSpan(dims).first(dimension));
  const Fourier fourier(length);
  std::vector<Complex> result(outer * new_size * inner);
  std::vector<Complex> line;
  for (int64_t o = 0; o < outer; ++o) {
    for (int64_t i = 0; i < inner; ++i) {
      line.assign(length, 0);
      for (int64_t k = 0; k < std::min(size, length); ++k)
        line[k] = values[(o * size + k) * inner + i];
      for (int64_t k = length / 2 + 1; from_half && k < length; ++k)
        line[k] = std::conj(line[length - k]);
      fourier.Run(line, inverse);
      for (int64_t k = 0; k < std::min(new_size, length); ++k)
        result[(o * new_size + k) * inner + i] = line[k];
    }
  }
  values = std::move(result);
  dims[dimension] = new_size;
}

}  // namespace

Literal Cholesky(const KernelCall& call) {
  return IsComplex(call.shape.type()) ? Factor<Complex>(call)
                                      : Factor<double>(call);
}

Literal TriangularSolve(const KernelCall& call) {
  return IsComplex(call.shape.type()) ? Solve<Complex>(call)
                                      : Solve<double>(call);
}

Literal Fft(const KernelCall& call) {
  const DimSpan lengths = call.ints(Attr::kFftLength);
  if (call.operands[0].element_count() == 0 || Product(lengths) == 0)
    return Literal::Zeros(call.shape);
  const absl::string_view type = call.attributes().text(Attr::kFftType);
  const bool inverse = type == "IFFT" || type == "IRFFT";
  std::vector<Complex> values = Widened<Complex>(call.operands[0]);
  Dims dims = Joined(call.operands[0].shape().dims(), {});
  const size_t first = dims.size() - lengths.size();
  // The halved dimension, the last, goes first forwards and last backwards.
  for (size_t step = 0; step < lengths.size(); ++step) {
    const size_t i = inverse ? step : lengths.size() - 1 - step;
    TransformLines(values, dims, first + i, lengths[i],
                   call.shape.dim(first + i), inverse,
                   type == "IRFFT" && i + 1 == lengths.size());
  }
  return Narrowed(values, call.shape);
}

}  // namespace hoist::internal
