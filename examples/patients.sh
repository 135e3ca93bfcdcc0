#!/bin/sh
# From 100 patients to a model, an estimate of its error, a report and predictions.
# Run it in a folder that holds examples/. Any arguments go to the search, as in: --outer 1x5
set -e

automl search examples/patients.csv --target diagnosis "$@"
automl features last --limit 5
automl predict last examples/new_patients.csv -o predictions.csv
automl report last -o report.html
