from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="planted",
    version="1.0",
    packages=["planted"],
    ext_modules=[CUDAExtension("planted.kernels", ["kernels.hip"])],
    cmdclass={"build_ext": BuildExtension},
)
