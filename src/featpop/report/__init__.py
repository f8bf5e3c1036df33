"""Writers of tables, figures and the page. They know no study."""
