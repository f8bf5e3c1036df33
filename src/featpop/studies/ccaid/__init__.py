"""CCAID: ensemble feature selection and two engines (Ogwara, Petrova and Yang, 2022)."""
