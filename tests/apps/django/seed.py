"""Makes the database in the working folder: an administrator with the given password, 6 authors and 300 books."""

import sys
from datetime import date

import django
from django.core.management import call_command


def seed(password):
    django.setup()
    # Models can be imported only once Django is set up.
    from django.contrib.auth.models import User
    from library.models import Author, Book

    call_command("migrate", run_syncdb=True, verbosity=0)
    User.objects.create_superuser("admin", password=password)
    authors = [Author.objects.create(name=f"Author {letter}") for letter in "ABCDEF"]
    Book.objects.bulk_create(
        Book(title=f"Volume {n:03}", author=authors[n % 6], pages=100 + n * 37 % 401, due=date(2024, 3, 1 + n % 28))
        for n in range(1, 301)
    )


if __name__ == "__main__":
    seed(sys.argv[1])
