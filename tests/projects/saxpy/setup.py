from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="saxpy",
    version="1.0",
    description="a * x + y on the GPU",
    license="MIT",
    packages=["saxpy"],
    install_requires=["torch"],
    ext_modules=[CUDAExtension("saxpy._ops", ["ops.cpp", "kernel.cu"])],
    cmdclass={"build_ext": BuildExtension.with_options(no_python_abi_suffix=True)},
)
