import Link from "next/link";

export const metadata = { title: "Harbour" };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <nav>{[0, 1, 2].map((number) => <Link key={number} href={`/${number}`}>Notice {number} </Link>)}</nav>
        {children}
      </body>
    </html>
  );
}
