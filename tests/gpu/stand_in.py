"""Stands in for a GPU, so that all but its driver and its hardware is tested without one.

numba-cuda compiles each kernel to PTX, and on to machine code for an H100. Its launch is caught
where it would reach the driver, and the LLVM code that the PTX was made of runs on the processor, a
thread at a time and in reverse order, on CPU tensors.
"""

import contextlib
import ctypes
import ctypes.util
import re
from types import SimpleNamespace

import llvmlite.binding as llvm
import pytest
import torch

from card_envs import tensors
from card_envs.jit import arrays

H100 = (9, 0)
FREE_MEMORY = 2**33
_REGISTERS = ("tid.x", "ctaid.x", "ntid.x")


class HostKernel:
    def __init__(self, library):
        assert library.get_cubin()
        assert not re.search(r"(?m)^\.const", library.get_asm_str()), "constants have 64 KiB"
        registers = "".join(
            f"@{name} = global i32 0\ndefine i32 @register.{name}() {{\n"
            f"%value = load i32, ptr @{name}\nret i32 %value\n}}\n"
            for name in _REGISTERS
        )
        module = llvm.parse_assembly(registers)
        for text in library.llvm_strs:
            text = re.sub(r"(?m)^(target |!nvvm).*", "", text)
            text = text.replace("llvm.nvvm.read.ptx.sreg", "register")
            module.link_in(llvm.parse_assembly(text.replace("linkonce_odr", "weak_odr")))
        libm = ctypes.CDLL(ctypes.util.find_library("m"))
        for function in module.functions:
            if function.name.startswith("__nv_"):
                on_host = getattr(libm, function.name.removeprefix("__nv_"))
                llvm.add_symbol(function.name, ctypes.cast(on_host, ctypes.c_void_p).value)
        machine = llvm.Target.from_default_triple().create_target_machine(opt=0, jit=True)
        self._engine = engine = llvm.create_mcjit_compiler(module, machine)
        engine.finalize_object()
        self._entry = ctypes.CFUNCTYPE(None)(engine.get_function_address(library._entry_name))
        self._registers = [
            ctypes.c_int32.from_address(engine.get_global_value_address(name))
            for name in _REGISTERS
        ]

    def run(self, config, *arguments):
        thread, block, size = self._registers
        size.value = config.block[0]
        for number in reversed(range(config.grid[0] * size.value)):
            block.value, thread.value = divmod(number, size.value)
            self._entry(*arguments)


def _get_cufunc(library):
    if 0 not in library._cufunc_cache:
        module = SimpleNamespace(initialized=True)
        library._cufunc_cache[0] = SimpleNamespace(kernel=HostKernel(library), module=module)
    return library._cufunc_cache[0]


@contextlib.contextmanager
def real_gpu():
    yield "cuda"


@contextlib.contextmanager
def standing_in():
    with pytest.MonkeyPatch.context() as patch:
        _install(patch)
        yield "cpu"


def _install(patch):
    from numba.cuda import codegen, dispatcher
    from numba.cuda.cudadrv import devices

    gpu = SimpleNamespace(compute_capability=H100, id=0)
    stream = SimpleNamespace(cuda_stream=0, synchronize=lambda: None)
    patch.setattr(dispatcher, "get_current_device", lambda: gpu)
    patch.setattr(devices, "get_context", lambda: SimpleNamespace(device=gpu))
    patch.setattr(codegen.CUDACodeLibrary, "get_cufunc", _get_cufunc)
    patch.setattr(dispatcher, "launch", lambda _, config, kernel, *each: kernel.run(config, *each))
    patch.setattr(torch.cuda, "device", contextlib.nullcontext)
    patch.setattr(torch.cuda, "current_stream", lambda device=None: stream)
    patch.setattr(arrays, "is_gpu", lambda device: True)
    patch.setattr(tensors, "why_no_gpu", lambda: None)
    patch.setattr(tensors, "free_memory", lambda device: FREE_MEMORY)
