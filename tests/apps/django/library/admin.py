from django.contrib import admin

from .models import Author, Book

admin.site.site_url = None


@admin.register(Author)
class AuthorAdmin(admin.ModelAdmin):
    search_fields = ["name"]


@admin.register(Book)
class BookAdmin(admin.ModelAdmin):
    list_display = ["title", "author", "pages", "on_loan"]
    list_filter = ["on_loan", "author"]
    list_per_page = 300
    search_fields = ["title"]
    ordering = ["id"]
    actions = ["lend"]

    @admin.action(description="Lend selected books")
    def lend(self, request, books):
        self.message_user(request, f"Books lent: {books.update(on_loan=True)}")
