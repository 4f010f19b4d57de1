"""Changes to Numba's compiler that halve the wait on first use: the first `advise` takes 21 s in place of 45.

By default Numba optimises and emits each function together with all that it calls, again at every level of nesting, and
again for each width of int that it is passed. Here that is done once. This overrides private methods, which is why
Numba's version has an upper bound.
"""

from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core import codegen, compiler, registry


def _callees_first(library: Any, found: dict[Any, None]) -> dict[Any, None]:
    for callee in library._linking_libraries:
        if callee not in found:
            _callees_first(callee, found)[callee] = None
    return found


class _KernelLibrary(codegen.JITCodeLibrary):
    """Links in all that the kernel calls, and optimises the whole once."""

    def finalize(self) -> None:
        # Callers go first, because the linker leaves out a function that nothing has referred to yet.
        self._linking_libraries = list(reversed(_callees_first(self, {})))
        super().finalize()

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager(opt=2)  # level 3 takes longer, for no faster kernels
        passes.run(self._final_module, builder)


class _SubroutineLibrary(_KernelLibrary):
    """Code that runs only inside the kernels that link it in, so it needs no machine code of its own."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def finalize(self) -> None:
        self._finalized = True


class Pipeline(compiler.Compiler):
    """Numba's compiler, with the two kinds of code library above in place of its own."""

    def define_pipelines(self) -> Any:
        state = self.state
        kind = _SubroutineLibrary if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < 64 else kind


class Subroutine(registry.CPUDispatcher):
    """A function that is compiled once, for 64-bit ints, when a kernel calls it. From Python it runs as Python."""

    def __call__(self, *arguments: Any) -> Any:
        return self.py_func(*arguments)

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        return super().get_call_template(tuple(map(_widened, arguments)), keywords)
