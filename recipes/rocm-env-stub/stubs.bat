@rem Writes a module that raises, as stub.py does, for each name in MODULES.
set "TEXT=%PKG_NAME% was installed with no GPU target. Add the selector of your GPU, such as rocm-gfx1100."
for %%m in (%MODULES:.=\%) do (
  for %%f in ("%PREFIX%\Lib\site-packages\%%m.py") do (
    if not exist "%%~dpf" mkdir "%%~dpf"
    echo raise ImportError^("%TEXT%"^)> "%%~f"
  )
)
