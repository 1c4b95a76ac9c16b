"""The environment variables that every method gets."""

CACHES = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "HF_HOME": ".cache/huggingface",
    "TORCH_HOME": ".cache/torch",
    "TORCHINDUCTOR_CACHE_DIR": ".cache/torchinductor",
    "TRITON_CACHE_DIR": ".cache/triton",
    "CUDA_CACHE_PATH": ".cache/cuda",
    "MPLCONFIGDIR": ".cache/matplotlib",
    "NUMBA_CACHE_DIR": ".cache/numba",
}


def method_environment(scratch: str, seed: int) -> dict[str, str]:
    return {
        "HOME": scratch,
        "TMPDIR": scratch,
        **{name: f"{scratch}/{folder}" for name, folder in CACHES.items()},
        "USER": "nobody",  # Libraries ask for a name, and an image may have no /etc/passwd.
        "BLAMEBOARD_SEED": str(seed),
        "PYTHONHASHSEED": str(seed % 2**32),  # Python refuses to start with any other.
        "PYTHONUNBUFFERED": "1",
    }
