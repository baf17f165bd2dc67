"""Triton's compiler refuses code that its interpreter runs. Compiling for a GPU needs none."""

import pkgutil

import pytest

triton = pytest.importorskip("triton")
KERNELS = {
    "rnc.losses.rnc.kernels._groups_on_a_line": ("*i16 *i64 i32 i32 i32", {"BLOCK": 256}),
    "rnc.losses.rnc.kernels._scan": (
        "*fp64 *fp64 *fp64 *i16 *i64 *i64 i32 i32 i32 i32 fp64",
        {"VIEWS": 2, "WHOLE": True, "BLOCK": 256},
    ),
    "rnc.augment.gpu._render": ("*u8 *i64 *fp32 *fp32 *u8", {"SIZE": 224, "BLOCK": 1024}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_compiles_for_the_oldest_gpu_that_runs_it(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    kernel, (types, constants) = pkgutil.resolve_name(name), KERNELS[name]
    signature = dict(zip(kernel.arg_names, types.split() + ["constexpr"] * len(constants), strict=True))
    source = triton.compiler.ASTSource(kernel, signature, constants)
    assert triton.compile(source, target=triton.backends.compiler.GPUTarget("cuda", 80, 32)).asm["cubin"]
