"""The command `compile`: fills the cache of kernels."""

from argparse import ArgumentParser, Namespace

from . import output


def add_arguments(parser: ArgumentParser) -> None:
    pass


def run(arguments: Namespace) -> int:
    from ..compilation import compile_all

    for done, count in compile_all():
        if done == 1 or done * 20 // count > (done - 1) * 20 // count:
            print(f"Compiled {done} of {count} kernels.", flush=True)
    return output.OK
