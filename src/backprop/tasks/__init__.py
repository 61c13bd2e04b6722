"""Jobs made of several trainings or predictions. Each returns data; `plots` and `cli` show it."""
