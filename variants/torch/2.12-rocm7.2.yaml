pytorch: ["2.12"]
rocm: ["7.2"]
headers_python: ["3.11"]
