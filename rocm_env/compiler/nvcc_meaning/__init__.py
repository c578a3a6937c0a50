"""Keeps what nvcc does where C++ promises nothing and CUDA code relies on it all the same."""
