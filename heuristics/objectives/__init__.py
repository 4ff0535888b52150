"""What the genetic search maximises: a module per kind of evidence."""
