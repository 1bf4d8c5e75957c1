export const metadata = { title: "Harbour" };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <nav><a href="/">Home</a></nav>
        <main>
          <h1>Harbour</h1>
          <p>
            The harbour has two hundred berths, a fuel dock and a chandlery. Visiting boats may stay for up to a
            fortnight, and the office is staffed from dawn until dusk in every season.
          </p>
          {children}
        </main>
        <footer>Harbour Trust</footer>
      </body>
    </html>
  );
}
