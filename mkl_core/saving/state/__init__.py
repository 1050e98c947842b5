"""Every key of the model file, version 2. docs/model-file.md says what each one means."""
