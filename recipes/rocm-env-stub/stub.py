raise ImportError(
    "@NAME@ was installed with no GPU target, so it holds no code.\n"
    "Add the selector of your GPU, for example: conda install rocm-gfx942 (or: pixi add rocm-gfx942)\n"
    "`rocm-env targets` prints this machine's, and `conda search 'rocm-gfx*'` those of the channel."
)
