//! shc's instruction selection, from NIR to machine IR.
