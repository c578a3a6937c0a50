"""What the front does otherwise for Windows: MSVC's command lines in, clang's and lld-link's out."""
