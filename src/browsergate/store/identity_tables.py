"""The tables behind tokens and sign-ins."""
