"""The model of native_functions.yaml: releases, entries and families."""
