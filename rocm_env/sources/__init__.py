"""A name, folder, archive or URL in, a verified private tree out."""
