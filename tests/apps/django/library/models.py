from django.db import models


class Author(models.Model):
    name = models.CharField(max_length=80)

    def __str__(self):
        return self.name


class Book(models.Model):
    title = models.CharField(max_length=80)
    author = models.ForeignKey(Author, on_delete=models.CASCADE)
    pages = models.PositiveIntegerField(default=100)
    due = models.DateField(null=True, blank=True)
    on_loan = models.BooleanField(default=False)

    def __str__(self):
        return self.title
