"""One public function a file: validate, call the numerics, build the result."""
