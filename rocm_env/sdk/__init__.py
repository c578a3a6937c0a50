"""Finds and describes a ROCm SDK. Nothing here imports from an SDK, runs its programs or writes into it."""

from rocm_env.sdk.description import Sdk
from rocm_env.sdk.resolve import Resolution, find_sdk, resolve_sdk
from rocm_env.sdk.variables import sdk_variables

__all__ = ["Resolution", "Sdk", "find_sdk", "resolve_sdk", "sdk_variables"]
