"""Code that would be wrong for complex numbers, or would drop an imaginary part, fails to compile."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def errors_in(source):
    compiler = os.environ.get("CXX", "c++")
    command = [compiler, "-std=c++20", "-fsyntax-only", "-xc++", f"-I{ROOT}/include", f"-I{ROOT}/src", "-"]
    return subprocess.run(command, input=source, text=True, capture_output=True, check=False).stderr


def errors_for_all_scalars(use):
    return errors_in(f"""#include "core/bits.hpp"
        namespace dspmv {{ template <Scalar T> void use(T x) {{ (void)({use}); }} DSPMV_INSTANTIATE(use); }}""")


def test_a_user_can_constrain_by_scalar():
    source = """#include "dspmv/types.hpp"
        using namespace dspmv;
        using Complex = std::complex<float>;
        template <Number T> struct Matrix {};
        template <Scalar T> void use(Matrix<T>) {}
        void use_both() { use(Matrix<double>()); use(Matrix<Complex>()); }
        static_assert(!Scalar<int>);"""
    assert errors_in(source) == ""


def test_generic_code_compiles():
    assert errors_for_all_scalars("magnitude(conj(x) * x) < by_type<T>(1, 2, 3, 4)") == ""


@pytest.mark.parametrize("use", ["bits_of(x)", "by_type<T>(1, 2)", "static_cast<double>(x)", "x < 0", "std::abs(x)"])
def test_code_for_real_types_does_not_compile(use):
    assert "Complex" in errors_for_all_scalars(use)
