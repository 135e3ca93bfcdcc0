from automl_core.cli import main

main(prog_name="automl")
