pytorch: ["2.13"]
rocm: ["7.1"]
headers_python: ["3.12"]
