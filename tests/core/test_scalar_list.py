"""A scalar type is one line of dspmv/types.hpp, and code that cannot handle it then fails to compile."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def errors_with_complex(folder, code):
    header = (ROOT / "include/dspmv/types.hpp").read_text()
    last = "apply(double, argument)"
    assert header.count(last) == 1
    (folder / "dspmv").mkdir()
    (folder / "dspmv/types.hpp").write_text(header.replace(last, last + " apply(Complex, argument)"))
    source = f"""#include <complex>
        using Complex = std::complex<float>;
        #include "core/bits.hpp"
        #include "device/device.hpp"
        namespace dspmv {{ {code} }}"""
    compiler = os.environ.get("CXX", "c++")
    command = [compiler, "-std=c++20", "-fsyntax-only", "-xc++", f"-I{folder}", f"-I{ROOT}/src", "-"]
    return subprocess.run(command, input=source, text=True, capture_output=True, check=False).stderr


def test_traits_kernels_and_instantiations_follow_the_list(tmp_path):
    code = """
        static_assert(std::same_as<Real<Complex>, float> && std::same_as<Accumulator<Complex>, std::complex<double>>);
        static_assert(dspmv::conj(Complex(1, 2)) == Complex(1, -2) && dspmv::conj(3.0) == 3.0);
        static_assert(by_precision<Complex>(1, 2) == 1 && by_type<Complex>('s', 'd', 'c') == 'c');
        Kernels<Complex>& kernels_of(Device& device) { return device.kernels<Complex>(); }
        template <Scalar T> Real<T> magnitude(T x) { return std::abs(x); }
        DSPMV_INSTANTIATE(magnitude);"""
    assert errors_with_complex(tmp_path, code) == ""


@pytest.mark.parametrize("use", ["bits_of(x)", 'by_type<T>("float32", "float64")', "fits<T>(1.0)"])
def test_code_for_real_types_does_not_compile(tmp_path, use):
    code = f"template <Scalar T> void use(T x) {{ (void){use}; }} DSPMV_INSTANTIATE(use);"
    assert use.split("(")[0].split("<")[0] in errors_with_complex(tmp_path, code)
