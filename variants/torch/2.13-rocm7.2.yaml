pytorch: ["2.13"]
rocm: ["7.2"]
headers_python: ["3.12"]
