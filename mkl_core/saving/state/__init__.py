"""Every key of the model file, version 3. docs/model-file.md says what each one means."""
