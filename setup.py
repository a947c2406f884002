"""Builds the extension and maps the top-level folders into the recordgate package."""

from glob import glob

import pyarrow
from pybind11.setup_helpers import ParallelCompile, Pybind11Extension
from setuptools import find_packages, setup

MAPPED = {f"recordgate.{name}": name for name in ("components", "configs", "pipelines", "protos")}

ParallelCompile().install()

setup(
    packages=[*find_packages("src"), *MAPPED],
    package_dir={"recordgate": "src/recordgate", **MAPPED},
    package_data={"": ["py.typed", "*.pyi", "*.proto", "*.pbtxt", "*.flags", "page.*"]},
    include_package_data=False,
    ext_modules=[
        Pybind11Extension(
            "recordgate._native",
            sorted(glob("native/*.cc")),
            depends=sorted(glob("native/*.h")),
            include_dirs=[pyarrow.get_include()],  # For its copy of xxHash.
            cxx_std=17,
            # A fused multiply-add would make a tolerance depend on the CPU.
            extra_compile_args=["-O3", "-ffp-contract=off"],
        )
    ],
)
