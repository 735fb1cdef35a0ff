"""One public function a command. Nothing here prints or exits."""
