"""The command line: one module for each command. Only this package prints or exits."""
