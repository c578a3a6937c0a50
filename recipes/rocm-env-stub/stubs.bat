@rem Writes a module that raises, as stub.py does, for each name in MODULES.
@rem Making and removing a folder of the module's name leaves the folders above it.
set "TEXT=%PKG_NAME% was installed with no GPU target. Add the selector of your GPU, such as rocm-gfx1100."
for %%m in (%MODULES:.=\%) do (
  mkdir "%PREFIX%\Lib\site-packages\%%m"
  rmdir "%PREFIX%\Lib\site-packages\%%m"
  echo raise ImportError^("%TEXT%"^)> "%PREFIX%\Lib\site-packages\%%m.py"
)
