//! Claims, findings and notices. The train never reads them.
