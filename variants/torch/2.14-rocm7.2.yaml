pytorch: ["2.14"]
rocm: ["7.2"]
headers_python: ["3.13"]
